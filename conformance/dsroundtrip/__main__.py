from dsroundtrip.cli import main

main()
