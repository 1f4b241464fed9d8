# `cup deploy` and `cup up` fill in the lake, the inputs and the schedule. So can `CUP_LAKE=… prefect deploy --all`,
# after which retraining reads whatever the lake's last run did.
name: cup
# Workers import the installed package, so there is no code to pull. They run each flow in a temporary folder.
pull: []

definitions:
  on_cpu: &on_cpu
    work_pool: { name: cup }
    parameters: { lake: "{{ $CUP_LAKE }}" }

deployments:
  - name: nightly
    entrypoint: cup.flows.retrain.retrain
    <<: *on_cpu
    schedules:
      - cron: "0 3 * * *"
    # The slot is a lease that the run renews, so a dead worker frees it within minutes.
    concurrency_limit: { limit: 1, collision_strategy: CANCEL_NEW }

  - name: rerun
    entrypoint: cup.flows.retrain.stage
    <<: *on_cpu

  - name: grid
    entrypoint: cup.flows.compare.compare
    <<: *on_cpu

  - name: all-users
    entrypoint: cup.flows.batch.recommend
    <<: *on_cpu

  - name: weekly
    entrypoint: cup.flows.clean_up.clean_up
    work_pool: { name: cup }
    parameters: { lake: "{{ $CUP_LAKE }}", apply: true }
    schedules:
      - cron: "0 15 * * 0"

  - name: gpu
    entrypoint: cup.flows.step.delegated_step
    work_pool: { name: cup-gpu }
