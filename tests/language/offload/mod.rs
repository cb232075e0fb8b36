//! Random offload programs print what they print when GCC builds them without OpenMP.
//!
//! The programs have no races and no results that depend on the schedule: each construct decides, for every
//! variable in scope, an [`Access`](scope::Access) that all of its threads can have at once.

mod constructs;
mod loops;
mod scope;
mod statements;

use crate::common::Scratch;
use statements::Generator;

#[test]
fn results_match_sequential_builds() {
    for seed in crate::seeds(0..3) {
        let [main, helpers] = Generator::new(seed).program();
        let scratch = Scratch::with(&[("main.c", &main), ("helpers.c", &helpers)]);
        let expected = scratch.run("gcc -w main.c helpers.c; ./a.out");
        let gpu = ["amdgcn", "nvptx"][seed as usize % 2];
        let lanes =
            format!("OMPCC_VGPU_WARP={} OMPCC_VGPU_SEED={seed} OMP_NUM_THREADS=3", 32 << (seed / 2 % 2));
        for (device, level) in [("cpu", 0), ("cpu", 2), ("vgpu", 0), ("vgpu", 2), (gpu, 2)] {
            let build = format!("ompcc -w --verify -O{level} --offload-device={device} main.c helpers.c");
            let command = if device == gpu { build } else { format!("{build}; {lanes} timeout 30 ./a.out") };
            let outcome = scratch.attempt(&command);
            if !outcome.succeeded() || device != gpu && outcome.out != expected {
                let kept = format!("{}/offload-{seed}", env!("CARGO_TARGET_TMPDIR"));
                scratch.run(&format!("mkdir -p '{kept}'; cp *.c '{kept}'"));
                panic!(
                    "in {kept}, `{command}`: {}\n{}{}expected:\n{expected}",
                    outcome.ending(),
                    outcome.err,
                    outcome.out
                );
            }
        }
    }
}
