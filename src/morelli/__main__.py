from morelli.cli import main

main()
