name: cup
# Workers import the installed package, so there is no code to pull. They run in a temporary folder:
# the lake and the input files need absolute paths.
pull: []

deployments:
  - name: retrain
    entrypoint: cup.flows.retrain.retrain
    parameters: { lake: "{{ $CUP_LAKE }}" }
    work_pool: { name: cup }

  - name: stage
    entrypoint: cup.flows.retrain.stage
    parameters: { lake: "{{ $CUP_LAKE }}" }
    work_pool: { name: cup }
