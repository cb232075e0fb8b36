//! Csmith's random programs print the same checksums as under GCC.

use crate::common::Scratch;

#[test]
fn checksums_match_gcc() {
    let (scratch, mut compared) = (Scratch::with(&[]), 0);
    for seed in crate::seeds(1..7) {
        let build = "-w -I/usr/include/csmith program.c";
        scratch.run(&format!("csmith --seed {seed} > program.c; gcc {build} -o reference"));
        // Some of its programs run for ever.
        let reference = scratch.attempt("timeout 2 ./reference");
        for level in ["-O0", "-O2"].into_iter().filter(|_| reference.succeeded()) {
            assert_eq!(
                scratch.run(&format!("ompcc {level} {build}; ./a.out")),
                reference.out,
                "seed {seed} at {level}"
            );
            compared += 1;
        }
    }
    assert!(compared > 0);
}
