from livediar_service.cli.main import main

main()
