//! Objects, archives and shared libraries with device code in them.

use crate::common::Scratch;
use crate::{SUM, offload_project};

const CALLER: &str = "#include <stdio.h>
#pragma omp begin declare target
int scale(int);
#pragma omp end declare target
int main(void) {
  int result = 0;
#pragma omp target map(from: result)
  result = scale(6);
  printf(\"%d\\n\", result);
}
";

const SCALE: &str = "#pragma omp begin declare target
int factor = 7;
int scale(int x) { return factor * x; }
#pragma omp end declare target
";

fn two_files() -> Scratch {
    Scratch::with(&[("caller.c", CALLER), ("scale.c", SCALE)])
}

#[test]
fn device_functions_and_variables_link_across_files() {
    let scratch = two_files();
    for device in ["cpu", "vgpu"] {
        scratch.run(&format!("ompcc --offload-device={device} -c caller.c scale.c"));
        assert_eq!(scratch.run("ompcc caller.o scale.o; ./a.out"), "42\n");
    }
}

#[test]
fn a_program_links_from_archives_alone() {
    let scratch = two_files();
    scratch.run("ompcc -c caller.c scale.c; ar rc libmain.a caller.o; ar rcT libthin.a scale.o");
    assert_eq!(scratch.run("ompcc -L. -lthin -lmain; ./a.out"), "42\n");
}

#[test]
fn only_needed_members_bring_their_device_code() {
    let scratch = two_files();
    scratch.write("rival.c", SCALE.replace('7', "8"));
    scratch.write("unused.c", CALLER.replace("main", "other").replace("scale", "nowhere"));
    scratch.run(
        "ompcc -c caller.c scale.c rival.c unused.c; ar rc liba.a unused.o scale.o; ar rc libb.a rival.o",
    );
    assert_eq!(scratch.run("ompcc caller.o liba.a libb.a; ./a.out"), "42\n");
    assert_eq!(scratch.run("ompcc caller.o libb.a liba.a; ./a.out"), "48\n");
    assert_eq!(scratch.run("ompcc caller.o rival.o liba.a; ./a.out"), "48\n");
    scratch.refuse("ompcc caller.o -Wl,--whole-archive liba.a -Wl,--no-whole-archive", "nowhere");
}

#[test]
fn a_member_that_only_the_device_needs_is_pulled_in() {
    let scratch = two_files();
    scratch.run("ompcc -fopenmp-offload-mandatory -c caller.c scale.c; ar rc libscale.a scale.o");
    assert!(!scratch.run("nm -u caller.o").contains("scale"));
    assert_eq!(scratch.run("ompcc caller.o libscale.a; ./a.out"), "42\n");
}

#[test]
fn an_archive_hidden_in_a_linker_script_is_refused() {
    let scratch = offload_project();
    scratch.write("libscript.so", "INPUT(libsum.a)");
    scratch.refuse(
        "ompcc -c sum.c; ar rc libsum.a sum.o; ompcc main.c -L. -lscript",
        "device code ompcc did not see",
    );
}

#[test]
fn partial_links_keep_device_code() {
    let scratch = two_files();
    assert_eq!(scratch.run("ompcc -r caller.c scale.c -o both.o; ompcc both.o; ./a.out"), "42\n");
    assert_eq!(scratch.run("ompcc -c *.c; ld -r caller.o scale.o -o both.o; ompcc both.o; ./a.out"), "42\n");
}

#[test]
fn link_options_keep_a_program_offloading() {
    let scratch = offload_project();
    scratch.write("exports", "{ global: main; local: *; };");
    scratch.run("ompcc -c main.c sum.c");
    for flags in [
        "-Wl,--gc-sections -s",
        "-no-pie -rdynamic -lgomp -lomptarget",
        "-Wl,--version-script=exports,-z,now -pthread",
    ] {
        assert_eq!(scratch.run(&format!("rm -f a.out; ompcc main.o sum.o {flags}; ./a.out")), "5050\n");
    }
    scratch.refuse("ompcc -static main.o sum.o", "-static");
}

#[test]
fn a_shared_library_offloads_in_a_gcc_program() {
    let scratch = offload_project();
    scratch.write(
        "load.c",
        "#include <dlfcn.h>\n#include <stdio.h>
int main(void) { printf(\"%d\\n\", ((int (*)(int))dlsym(dlopen(\"./libsum.so\", RTLD_NOW), \"sum\"))(4)); }",
    );
    scratch.run("ompcc -fPIC -shared sum.c -o libsum.so");
    assert_eq!(
        scratch.run("gcc main.c -L. -lsum '-Wl,-rpath,$ORIGIN'; ./a.out; gcc load.c; ./a.out"),
        "5050\n10\n"
    );
}

#[test]
fn an_undefined_device_symbol_is_located() {
    let scratch = two_files();
    scratch.run("ompcc -fPIC -shared scale.c -o libscale.so");
    for device in ["cpu", "amdgcn"] {
        let message =
            scratch.refuse(&format!("ompcc --offload-device={device} caller.c -L. -lscale"), "caller.c:8:");
        assert!(message.contains("'scale'") && message.contains("declare target"), "{message}");
    }
}

#[test]
fn files_of_one_name_keep_their_statics_and_kernels_apart() {
    let file = |name: &str, value: u32| {
        format!(
            "static int value = {value};\n#pragma omp declare target enter(value)
static int get(void) {{ int x;\n#pragma omp target map(from: x)\nx = value * {value};\nreturn x; }}
int {name}(void) {{ return get(); }}\n"
        )
    };
    let main = "#include <stdio.h>\nint a(void), b(void);\nint main(void) { printf(\"%d %d\", a(), b()); }";
    let scratch =
        Scratch::with(&[("a/util.c", &file("a", 2)), ("b/util.c", &file("b", 3)), ("main.c", main)]);
    for device in ["cpu", "vgpu"] {
        assert_eq!(
            scratch.run(&format!("ompcc --offload-device={device} main.c a/util.c b/util.c; ./a.out")),
            "4 9"
        );
    }
}

#[test]
fn several_devices_share_an_executable() {
    let scratch = offload_project();
    scratch.run("ompcc --offload-device=amdgcn,nvptx,cpu --offload-arch=gfx90a,gfx1100 -c sum.c");
    assert_eq!(scratch.run("ompcc main.c sum.o; ./a.out"), "5050\n");
    assert!(scratch.run("strings a.out").contains("amdgcn:gfx90a,amdgcn:gfx1100,nvptx:sm_80,cpu:generic"));
    scratch.refuse("ompcc --offload-device=nvptx --cuda-path=nowhere main.c sum.o", "nowhere/bin/ptxas");
}

#[test]
fn objects_for_different_devices_are_refused() {
    let scratch = two_files();
    scratch.run("ompcc -c caller.c; ompcc --offload-device=amdgcn -c scale.c");
    scratch.refuse(
        "ompcc caller.o scale.o",
        "'caller.o' has no code for amdgcn (gfx90a): it was compiled for cpu",
    );
}

#[test]
fn a_program_without_openmp_needs_no_runtime() {
    let scratch = offload_project();
    let libraries = scratch.run("ompcc -fopenmp hello.c; readelf -d a.out | grep -E 'NEEDED|PATH'");
    assert!(libraries.lines().count() == 1 && libraries.contains("libc.so"), "{libraries}");
    assert_eq!(
        scratch.run("ompcc -static hello.c; ./a.out; ompcc -static-pie hello.c; ./a.out"),
        "hello\nhello\n"
    );
    assert_eq!(scratch.run("ompcc --offload-device=none main.c sum.c; OMP_TARGET_OFFLOAD= ./a.out"), "-1\n");
}

#[test]
fn clangs_objects_link_unless_they_hold_kernels() {
    let scratch = offload_project();
    scratch.run("clang-22 -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu -c main.c sum.c");
    assert_eq!(scratch.run("ompcc main.o sum.c; ./a.out"), "5050\n");
    scratch.refuse("ompcc main.o sum.o", "'sum.o' holds another compiler's kernels");
}

#[test]
fn linker_errors_name_the_source() {
    let message = offload_project().refuse("ompcc main.c", "undefined symbol: sum");
    assert!(message.contains("main.c") && !message.contains("/proc/"), "{message}");
}

#[test]
fn objects_from_every_release_still_link() {
    let objects =
        glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/driver/kept/*.o")).unwrap().flatten();
    let run = |object| {
        let scratch = Scratch::with(&[]);
        scratch.write("kept.o", std::fs::read(object).unwrap());
        scratch.run("ompcc kept.o; ./a.out")
    };
    assert_eq!(objects.map(run).collect::<Vec<_>>(), ["1055\n"; 2]);
}

#[test]
fn a_program_and_its_libraries_each_run_their_own_images() {
    let scratch = offload_project();
    scratch.write("twice.c", SUM.replace("int sum", "int twice").replace("total += i", "total += 2 * i"));
    let main = "int sum(int), twice(int);\nint main(void) { return sum(3) + twice(3) + thrice(3) != 36; }";
    scratch
        .write("main.c", SUM.replace("int sum", "int thrice").replace("total += i", "total += 3 * i") + main);
    for device in ["cpu", "vgpu"] {
        scratch.run(&format!(
            "for name in sum twice; do ompcc --offload-device={device} -fPIC -shared $name.c -o lib$name.so; done
             ompcc --offload-device={device} main.c -L. -lsum -ltwice -Wl,-rpath,.; ./a.out"
        ));
    }
}
