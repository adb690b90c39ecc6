from roclab_service.cli.main import main

main(prog_name="roclab")
