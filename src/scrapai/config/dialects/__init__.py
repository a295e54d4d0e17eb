"""Other tools' configs, translated into native config data, which is then validated as any is."""
