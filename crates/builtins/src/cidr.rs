//! Functions on IP networks.

use std::net::{Ipv4Addr, Ipv6Addr};

use num_bigint::{BigInt, Sign};
use tflint_types::Value;

use crate::call::{Arguments, CallError, Outcome, string, strings};

/// Terraform's own limit, for `cidrsubnets` alone.
const MAX_NEW_BITS: i64 = 32;

pub fn cidrhost(arguments: &[Value]) -> Outcome {
    let (network, number) = (Network::read(arguments, 0)?, arguments.big_integer(1)?);
    let size = BigInt::from(network.host_mask()) + 1;
    // A negative number counts back from the end.
    let offset = if number.sign() == Sign::Minus {
        &size + &number
    } else {
        number.clone()
    };
    match u128::try_from(offset) {
        Ok(offset) if offset <= network.host_mask() => {
            string(network.address(network.first | offset)?)
        }
        // Terraform checks only the low bits.
        _ if i64::try_from(number).is_err() => Err(CallError::Unknown),
        _ => Err(CallError::at(1, "the network has no host with that number")),
    }
}

pub fn cidrnetmask(arguments: &[Value]) -> Outcome {
    let network = Network::read(arguments, 0)?;
    match network.family {
        Family::V4 => string(network.address(!network.host_mask())?),
        Family::V6 => Err(CallError::at(0, "an IPv6 network has no netmask")),
    }
}

pub fn cidrsubnet(arguments: &[Value]) -> Outcome {
    let (network, new_bits, number) = (
        Network::read(arguments, 0)?,
        arguments.integer(1)?,
        arguments.big_integer(2)?,
    );
    let new_bits = u32::try_from(new_bits).map_err(|_| CallError::Unknown)?;
    let subnet = network.narrowed(new_bits, 1)?;
    // Terraform checks only the low bits of the number, without its sign.
    let fits = u64::try_from(number.magnitude())
        .map_err(|_| CallError::Unknown)?
        .unbounded_shr(new_bits)
        == 0;
    if !fits {
        return Err(CallError::at(
            2,
            "the subnet's number does not fit in the new bits",
        ));
    }
    let number = u128::try_from(number).map_err(|_| CallError::Unknown)?;
    string(
        Network {
            first: network.first | number.unbounded_shl(subnet.host_bits()),
            ..subnet
        }
        .text()?,
    )
}

pub fn cidrsubnets(arguments: &[Value]) -> Outcome {
    let network = Network::read(arguments, 0)?;
    // Terraform also takes a network that starts at address zero to be full.
    let mut last_taken = network.first.checked_sub(1);
    let mut subnets = Vec::new();
    for index in 1..arguments.len() {
        let new_bits @ 1..=MAX_NEW_BITS = arguments.integer(index)? else {
            return Err(CallError::at(
                index,
                format!("the number of new bits must be from 1 to {MAX_NEW_BITS}"),
            ));
        };
        let subnet = network.narrowed(new_bits as u32, index)?;
        let first = last_taken.and_then(|last| (last | subnet.host_mask()).checked_add(1));
        let first = first.filter(|first| *first <= network.last());
        let first = first
            .ok_or_else(|| CallError::at(index, "the network has no room left for this subnet"))?;
        let subnet = Network { first, ..subnet };
        last_taken = Some(subnet.last());
        subnets.push(subnet.text()?);
    }
    strings(subnets)
}

pub fn cidrcontains(arguments: &[Value]) -> Outcome {
    let outer = Network::read(arguments, 0)?;
    let inner = match read_address(arguments.text(1)?)? {
        Some((family, first)) => Network {
            family,
            first,
            prefix: family as u32,
        },
        None => Network::read(arguments, 1)?,
    };
    if inner.family != outer.family {
        return Err(CallError::at(1, "one argument is IPv4 and the other IPv6"));
    }
    Ok(Value::bool(
        outer.first <= inner.first && inner.last() <= outer.last(),
    ))
}

/// The value is the number of bits in an address.
#[derive(Clone, Copy, PartialEq)]
enum Family {
    V4 = 32,
    V6 = 128,
}

#[derive(Clone, Copy)]
struct Network {
    family: Family,
    first: u128,
    prefix: u32,
}

impl Network {
    fn read(arguments: &[Value], index: usize) -> Outcome<Network> {
        let malformed = || {
            CallError::at(
                index,
                "it must be a network in CIDR notation, such as \"10.0.0.0/16\"",
            )
        };
        let (address, prefix) = arguments
            .text(index)?
            .split_once('/')
            .ok_or_else(malformed)?;
        let (family, first) = read_address(address)?.ok_or_else(malformed)?;
        let prefix = decimal(prefix)
            .map(u32::from)
            .filter(|prefix| *prefix <= family as u32)
            .ok_or_else(malformed)?;
        let network = Network {
            family,
            first,
            prefix,
        };
        Ok(Network {
            first: first & !network.host_mask(),
            ..network
        })
    }

    fn host_bits(self) -> u32 {
        self.family as u32 - self.prefix
    }

    fn host_mask(self) -> u128 {
        !u128::MAX.unbounded_shl(self.host_bits())
    }

    fn last(self) -> u128 {
        self.first | self.host_mask()
    }

    fn narrowed(self, new_bits: u32, argument: usize) -> Outcome<Network> {
        if new_bits > self.host_bits() {
            let bits = self.family as u32;
            return Err(CallError::at(
                argument,
                format!("the new prefix is longer than the {bits} bits of an address"),
            ));
        }
        Ok(Network {
            prefix: self.prefix + new_bits,
            ..self
        })
    }

    fn address(self, bits: u128) -> Outcome<String> {
        match self.family {
            Family::V4 => Ok(Ipv4Addr::from_bits(bits as u32).to_string()),
            Family::V6 => purely_v6(Ipv6Addr::from_bits(bits)).map(|address| address.to_string()),
        }
    }

    fn text(self) -> Outcome<String> {
        Ok(format!("{}/{}", self.address(self.first)?, self.prefix))
    }
}

/// Unlike Rust, Terraform allows zeros in front of each part.
fn read_address(text: &str) -> Outcome<Option<(Family, u128)>> {
    if !text.contains(':') {
        let parts: Option<Vec<u8>> = text.split('.').map(decimal).collect();
        let bytes = parts.and_then(|parts| parts.try_into().ok());
        return Ok(bytes.map(|bytes| (Family::V4, u32::from_be_bytes(bytes).into())));
    }
    match text.parse() {
        Ok(address) => Ok(Some((Family::V6, purely_v6(address)?.to_bits()))),
        Err(_) if text.contains('.') || text.split(':').any(|part| part.len() > 4) => {
            Err(CallError::Unknown)
        }
        Err(_) => Ok(None),
    }
}

/// Terraform treats an IPv4 address inside an IPv6 one as now the one and now the other.
fn purely_v6(address: Ipv6Addr) -> Outcome<Ipv6Addr> {
    if address.to_ipv4_mapped().is_some() {
        Err(CallError::Unknown)
    } else {
        Ok(address)
    }
}

fn decimal(digits: &str) -> Option<u8> {
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}
