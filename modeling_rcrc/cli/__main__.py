"""`python -m modeling_rcrc.cli`, the form that `accelerate launch` and `torchrun` can start."""

from . import main

main()
