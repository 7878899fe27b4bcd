#[global_allocator]
static ALLOCATOR: wugbench::Allocator = wugbench::Allocator;

fn main() -> std::process::ExitCode {
    wugbench::main(wugbench::learners::Registry::built_in())
}
