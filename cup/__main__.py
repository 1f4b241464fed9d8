from cup.cli.main import main

main()
