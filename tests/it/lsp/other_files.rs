//! The editor in test files, and on mistakes in data files.

use super::client::Client;
use crate::test_files::{MODULE, PASSING, TEST};

#[test]
fn diagnostics_follow_the_test_and_its_module() {
    let mut client = Client::start(&[("main.tf", MODULE), (TEST, PASSING)]);
    client.open(TEST);
    client.expect(TEST, &[]);
    client.edit(TEST, &PASSING.replace("total", "totla"));
    client.expect(TEST, &["6 undeclared_reference"]);
    assert_eq!(client.actions(TEST, "totla")[0].1, PASSING);
    client.edit(TEST, PASSING);
    client.expect(TEST, &[]);
    client.open_as("main.tf", &MODULE.replace("= var.size", "= var.size + 1"));
    client.expect(TEST, &["6 failed_condition"]);
}

#[test]
fn a_test_need_not_be_on_disk() {
    let mut client = Client::start(&[("main.tf", MODULE)]);
    client.open_as(
        "new.tftest.hcl",
        &PASSING.replace("= 1\n  }\n  assert", "= []\n  }\n  assert"),
    );
    client.expect("new.tftest.hcl", &["3 invalid_input"]);
}

#[test]
fn a_mistake_in_a_data_file_is_shown_there_and_at_its_reader() {
    use crate::data_files::{READER, TEAMS};
    let mut client = Client::start(&[("main.tf", READER), ("teams.yaml", TEAMS)]);
    client.open("main.tf");
    client.expect("main.tf", &["6 unsupported_attribute"]);
    client.expect("teams.yaml", &["5 unsupported_attribute"]);
}
