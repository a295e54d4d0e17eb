"""Running a page's shell examples without a shell, which is far quicker."""

import shlex


def follow(cli, script):
    """Return what the commands print. It knows `export`, `ls`, and `./scrapai` with a final `&`."""
    printed = ""
    for line in script.splitlines():
        match shlex.split(line, comments=True):
            case ["export", setting]:
                cli.env |= [setting.split("=", 1)]
            case ["./scrapai", *arguments, "&"]:
                cli.start(*arguments)
            case ["./scrapai", *arguments]:
                printed += cli(*arguments).out
            case ["ls", folder]:
                printed += " ".join(path.name for path in (cli.folder / folder).iterdir())
            case other:
                raise AssertionError(other)
    return printed
