from casehard.cli import main

main()
