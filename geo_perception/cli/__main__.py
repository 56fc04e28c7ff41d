from geo_perception.cli.main import main

main()
