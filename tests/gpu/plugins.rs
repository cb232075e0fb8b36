//! libomptarget's real plugins, over stand-ins for the vendors' drivers.

use crate::common::Scratch;
use crate::in_repository;

const LAUNCHES: &str = r#"
#include <omp.h>
int offset = 5;
#pragma omp declare target(offset)
static int data[1 << 20] = {42};

static void fork_in_callee(int *a) {
#pragma omp parallel
  a[omp_get_thread_num()]++;
}

void plain(int *a, int n) {
#pragma omp target map(a[0:n])
  a[1] = n + offset;
}
void loop(int *a, int n) {
#pragma omp target teams distribute parallel for map(a[0:n])
  for (int i = 0; i < n; i++) a[i] += offset;
}
void sized(int *a, int n) {
#pragma omp target teams distribute parallel for map(a[0:n]) num_teams(7) thread_limit(96)
  for (int i = 0; i < n; i++) a[i]++;
}
void generic(int *a, int n) {
#pragma omp target teams map(a[0:n]) num_teams(3) thread_limit(64)
  fork_in_callee(a);
}
int main(void) {
#pragma omp target update to(offset)
  plain(data, 100), loop(data, 1000), loop(data, 1 << 20), sized(data, 1000), generic(data, 100);
}
"#;

fn with_hsa(source: &str) -> Scratch {
    let scratch = Scratch::with(&[("a.c", source)]);
    let standin = in_repository("tests/gpu/standins/hsa.c");
    scratch.run(&format!("clang-22 -std=gnu23 -w -shared -fPIC '{standin}' -o libhsa-runtime64.so"));
    scratch
}

fn with_cuda(source: &str) -> Scratch {
    let scratch = Scratch::with(&[("a.c", source)]);
    let [standins, runtime] = ["tests/gpu/standins", "runtime"].map(in_repository);
    scratch.run(&format!(
        "clang-22 -std=gnu23 -w -shared -fPIC -I'{standins}' -I'{runtime}/include' -I'{runtime}/gpu' -I'{runtime}/rpc' \
         '{standins}/cuda.c' '{runtime}/rpc/rpc.c' -o libcuda.so"
    ));
    scratch
}

#[test]
fn the_amdgpu_plugin_launches_with_the_right_grid_and_arguments() {
    let launches = with_hsa(LAUNCHES).run("ompcc -O2 --offload-arch=gfx90a a.c && LD_LIBRARY_PATH=. ./a.out");
    insta::assert_snapshot!(launches, @r"
    plain: 1 x 1 (-1, 100, &42)
    loop: 32 x 32 (-1, 1000, &42)
    loop: 416 x 256 (-1, 1048576, &42)
    sized: 7 x 96 (-1, 1000, &42)
    generic: 3 x 128 (-1, &42)
    ");
}

#[test]
fn the_cuda_plugin_launches_with_the_right_grid_and_arguments() {
    let launches = with_cuda(LAUNCHES).run("ompcc -O2 --offload-arch=sm_80 a.c && LD_LIBRARY_PATH=. ./a.out");
    insta::assert_snapshot!(launches, @r"
    plain: 1 x 1 (-1, 100, &42)
    loop: 32 x 32 (-1, 1000, &42)
    loop: 3200 x 128 (-1, 1048576, &42)
    sized: 7 x 96 (-1, 1000, &42)
    generic: 3 x 96 (-1, &42)
    ");
}

#[test]
fn vgpu_chooses_the_geometry_of_the_real_plugins() {
    let source = r#"
#include <omp.h>
#include <stdio.h>
void loop(int n) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++)
    if (i == 0) printf("%d x %d\n", omp_get_num_teams(), omp_get_num_threads());
}
int main(void) {
  for (int n = 1; n < 1000000; n = n * 3 + 1) loop(n);
}"#;
    for (scratch, arch, warp) in [(with_hsa(source), "gfx90a", 64), (with_cuda(source), "sm_80", 32)] {
        let launches = scratch.run(&format!("ompcc --offload-arch={arch} a.c && LD_LIBRARY_PATH=. ./a.out"));
        let real: Vec<_> = launches
            .lines()
            .filter_map(|line| Some(line.strip_prefix("loop: ")?.split_once(" (")?.0))
            .collect();
        let simulated =
            scratch.run(&format!("ompcc --offload-device=vgpu a.c && OMPCC_VGPU_WARP={warp} ./a.out"));
        assert_eq!(real.len(), 13);
        assert_eq!(real, simulated.lines().collect::<Vec<_>>());
    }
}

#[test]
fn the_plugins_server_prints_what_the_rpc_client_sends() {
    let source = "#include <stdio.h>\nint main(void) {\n#pragma omp target\n  fputs(\"\", stderr);\n}\n";
    let outcome = with_cuda(source).attempt("ompcc --offload-arch=sm_80 a.c && LD_LIBRARY_PATH=. ./a.out");
    let line = "-7 2.50 [a string that is long enough to need more than the first packet, or two] x 1099511627776 [] \
                from a format that also takes two packets\n";
    assert!(outcome.succeeded() && outcome.out.ends_with(&format!("{line}no arguments\n")), "{outcome:?}");
    assert_eq!(outcome.err, format!("that was {} bytes\n", line.len()));
}

#[test]
fn running_on_the_host_is_reported_once_with_its_cause() {
    let scratch = with_hsa(LAUNCHES);
    scratch.run("ompcc --offload-arch=gfx942 a.c");
    let said = |settings: &str| scratch.run(&format!("env -u OMP_TARGET_OFFLOAD {settings} ./a.out 2>&1"));

    let wrong_gpu = said("LD_LIBRARY_PATH=.");
    assert_eq!(wrong_gpu.matches("running on the host").count(), 1, "{wrong_gpu}");
    assert!(
        wrong_gpu.contains("gfx942: libhsa-runtime64.so offers no GPU of this architecture"),
        "{wrong_gpu}"
    );
    assert_eq!(said("LD_LIBRARY_PATH=. OMP_TARGET_OFFLOAD=default"), "");

    // A file that cannot be loaded hides any driver that this machine has.
    scratch.write("libhsa-runtime64.so", "");
    assert!(said("LD_LIBRARY_PATH=.").contains("the driver library libhsa-runtime64.so was not found"));
}

#[test]
fn the_host_plugin_leaves_no_temporary_file() {
    let source = r#"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(void) {
#pragma omp target
  ;
  char command[64];
  sprintf(command, "grep tmpfile_ /proc/%d/maps", getpid());
  return system(command);
}"#;
    for device in ["cpu", "vgpu"] {
        let maps =
            Scratch::with(&[("a.c", source)]).run(&format!("ompcc --offload-device={device} a.c && ./a.out"));
        assert!(maps.lines().all(|line| line.ends_with("(deleted)")), "{maps}");
    }
}

#[test]
fn a_program_with_only_host_openmp_does_not_load_libomptarget() {
    let scratch = Scratch::with(&[("a.c", "int main(void) {\n#pragma omp parallel\n  ;\n}\n")]);
    let libraries = scratch.run("ompcc a.c && ./a.out && ldd a.out");
    assert!(libraries.contains("libomp.so") && !libraries.contains("libomptarget"), "{libraries}");
}
