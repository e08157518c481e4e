# On each machine, with its own rank and an output folder that all of them share:
# accelerate launch --config_file examples/accelerate/multi_node.yaml --machine_rank 0 -m modeling_rcrc.cli train ...
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 2
num_processes: 16  # one for each GPU, on all machines together
main_process_ip: 192.0.2.1  # the address of the machine with rank 0
main_process_port: 29500
rdzv_backend: static
same_network: true
mixed_precision: "no"  # rcrc turns bf16 on itself, where the hardware has it
