fn main() -> std::process::ExitCode {
    wugbench::main(wugbench::learners::Registry::built_in())
}
