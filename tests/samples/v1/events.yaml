metrics:
  loads_per_store:
    numerator: ld_retired
    denominator: st_retired
sets:
  mine: [cycles, loads_per_store, branch]
