# accelerate launch --config_file examples/accelerate/multi_gpu.yaml -m modeling_rcrc.cli train ...
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 4  # one for each GPU
mixed_precision: "no"  # rcrc turns bf16 on itself, where the hardware has it
