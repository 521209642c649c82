//! The credentials that a module's `source` may hold.

use std::ops::Range;

const MASK: &str = "***";

/// The arguments that say what to download. Any other may be a key, a token or a signature.
const PLAIN_ARGUMENTS: [&str; 9] = [
    "archive",
    "aws_profile",
    "checksum",
    "depth",
    "filename",
    "ref",
    "region",
    "rev",
    "version",
];

/// Where the credentials of an address are, in order.
pub fn credentials(address: &str) -> Vec<Range<usize>> {
    let mut found = Vec::from_iter(secret_user(address));
    let after_user = found.first().map_or(0, |user| user.end);
    let Some(question_mark) = address[after_user..].find('?') else {
        return found;
    };
    let mut start = after_user + question_mark + 1;
    for argument in address[start..].split('&') {
        let end = start + argument.len();
        match argument.split_once('=') {
            Some((name, _)) if PLAIN_ARGUMENTS.contains(&name) => {}
            Some((name, _)) => found.push(start + name.len() + 1..end),
            None => found.push(start..end),
        }
        start = end + 1;
    }
    found.retain(|range| !range.is_empty());
    found
}

pub fn mask_credentials(address: &str) -> String {
    let mut masked = address.to_owned();
    for range in credentials(address).into_iter().rev() {
        masked.replace_range(range, MASK);
    }
    masked
}

/// Without the user and password, which say who downloads and not what.
pub fn without_user(address: &str) -> String {
    let mut rest = address.to_owned();
    if let Some(user) = secret_user(address) {
        rest.replace_range(user.start..=user.end, "");
    }
    rest
}

/// What stands before the `@`. Over HTTP a lone user is usually a token, and over SSH it never is.
fn secret_user(address: &str) -> Option<Range<usize>> {
    let (scheme, rest) = address.split_once("://").unwrap_or(("", address));
    let authority = rest.split(['/', '?']).next().unwrap_or_default();
    // A password with a `/` that is not escaped looks like a port that is no number.
    let has_bad_port = || {
        let port = authority.rsplit_once(':').map(|(_, port)| port);
        !scheme.is_empty() && port.is_some_and(|port| port.parse::<u16>().is_err())
    };
    let at = authority
        .rfind('@')
        .or_else(|| rest.find('@').filter(|_| has_bad_port()))?;
    let user = &rest[..at];
    let user = user.rsplit_once("::").map_or(user, |(_, user)| user);
    let is_ssh = scheme.is_empty() || scheme.ends_with("ssh");
    let end = address.len() - rest.len() + at;
    (!is_ssh || user.contains(':')).then(|| end - user.len()..end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_credential_is_masked_and_nothing_else() {
        for (address, expected) in [
            (
                "git::https://ci:pw@a.io/r.git//m?ref=v1",
                "git::https://***@a.io/r.git//m?ref=v1",
            ),
            ("https://token@a.io/r.zip", "https://***@a.io/r.zip"),
            ("https://ci:p/w?x@a.io/r.zip", "https://***@a.io/r.zip"),
            ("git::ci:pw@a.io/r.git", "git::***@a.io/r.git"),
            (
                "git::ssh://git@a.io/r?sshkey=a2V5==&ref=x",
                "git::ssh://git@a.io/r?sshkey=***&ref=x",
            ),
            (
                "https://a.io/r.zip?sig=abc&token",
                "https://a.io/r.zip?sig=***&***",
            ),
            (
                "git::git@a.io:org/r.git?depth=1",
                "git::git@a.io:org/r.git?depth=1",
            ),
            ("https://a.io:8443/r@1.zip?", "https://a.io:8443/r@1.zip?"),
            ("org/vpc/aws", "org/vpc/aws"),
        ] {
            assert_eq!(mask_credentials(address), expected);
        }
        assert_eq!(without_user("https://ci:pw@a.io/r"), "https://a.io/r");
    }
}
