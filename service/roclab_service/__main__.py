from roclab_service.cli import main

main(prog_name="roclab")
