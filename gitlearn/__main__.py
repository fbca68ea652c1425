from gitlearn.cli.main import main

main()
