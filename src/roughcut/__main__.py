from roughcut.cli import main

main()
