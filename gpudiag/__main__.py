from gpudiag.cli.main import main

main()
