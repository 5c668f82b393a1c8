//! Clearing huge pages can take a virtual machine several times as long as a whole command does.

use std::fs;

use crate::harness::Server;

#[tokio::test]
async fn the_allocator_asks_for_no_huge_pages() {
    let server = Server::virtual_time();
    let mappings = fs::read_to_string(format!("/proc/{}/smaps", server.process.id())).unwrap();
    let flag_lists = mappings.lines().filter_map(|line| line.strip_prefix("VmFlags:"));
    let flags: Vec<&str> = flag_lists.flat_map(str::split_whitespace).collect();

    assert!(!flags.is_empty());
    assert!(!flags.contains(&"hg"), "a mapping is advised to use huge pages");
}
