"""Cost tables from and to elsewhere: files, the clipboard, Weka and templates."""
