from rowstamp.cli import main

main()
