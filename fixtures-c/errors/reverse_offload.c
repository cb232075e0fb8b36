#pragma omp requires reverse_offload // error: 'reverse_offload'
