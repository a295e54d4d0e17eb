from scrapai.cli.main import main

main()
