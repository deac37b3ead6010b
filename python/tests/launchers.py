"""Which MPI the tests' `mpirun` starts."""

import os

IS_MPICH = os.environ.get("WEFT_TEST_MPI") == "mpich"
