from geartwin.cli import main

main()
