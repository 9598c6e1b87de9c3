# A protocol for a project that benchmarks models, with every sort of rule about flags and results.
rules:
  - id: simulator
    why: Scores from different simulated users cannot be set side by side
    program: bench/tau.py
    flag: --user-llm
    equals: simulator-v1
  - id: simulator-is-not-the-agent
    why: A model that plays its own user is kind to its own mistakes
    program: bench/tau.py
    flag: --user-llm
    differsFrom: --agent-llm
  - id: step-budget
    why: A run that is stopped early looks like a model that failed
    claim: clm-0007
    basis: measured
    program: bench/tau.py
    flag: --max-steps
    aliases: [-s]
    equals: 200
  - id: one-at-a-time
    why: Tasks that share the machine slow one another down
    basis: chosen
    program: bench/tau.py
    flag: --max-concurrency
    equals: 1
  - id: same-tasks
    why: Two scores on different tasks say nothing about the models
    program: bench/tau.py
    flag: --task-set
    sameAcrossRuns: true
  - id: names-its-model
    why: A score is of no use once nobody knows what it scored
    program: bench/tau.py
    requireFields: [model]

  - id: rejection-has-evidence
    why: An idea that was turned down on a hunch comes back
    files: results/gates/*
    schema:
      if: {required: [verdict], properties: {verdict: {const: rejected}}}
      then: {required: [evidence], properties: {evidence: {type: array, minItems: 1}}}
  - id: gate-reason
    why: A few words cannot be weighed a month later
    basis: chosen
    files: results/gates/*
    schema:
      required: [reason]
      properties: {reason: {type: string, minLength: 30}}
  - id: energy
    why: Total energy grows with a run's length; power above idle does not
    files: results/energy/*
    schema:
      required: [delta_w, unit]
      not: {required: [joules]}
      properties: {unit: {enum: [W, Wh_per_task]}}
    equation: delta_w == mean_w_active - baseline_w
  - id: npu-is-measured
    why: A figure from another device says nothing about the NPU
    files: results/lanes/*
    schema:
      if: {required: [lane], properties: {lane: {const: npu}}}
      then: {not: {required: [metrics_inherit_from]}}
  - id: headline
    why: A metric that is picked after the run flatters it
    files: results/lanes/*
    schema:
      required: [headline_metric]
      properties: {headline_metric: {enum: [pass_rate, latency_p50_ms, delta_w]}}
  - id: denominator
    why: Eighty per cent of five tasks is not eighty per cent of five hundred
    files: results/claims/*
    schema:
      required: [denominator]
      properties: {denominator: {type: [integer, string]}}

  - id: paired
    why: Variation between tasks can hide a change between models
    prose: Compare models task by task where you can
