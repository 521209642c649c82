//! What can be wrong with an address or with the wiring of providers, as data.

use smol_str::SmolStr;
use tflint_module::{AddressError, ProviderName, StateAddress, Version};

use crate::expansion::KnownKeys;
use crate::site::Site;

/// The argument or block in which an address stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressUse {
    DependsOn,
    IgnoreChanges,
    ReplaceTriggeredBy,
    MovedFrom,
    MovedTo,
    Import,
    Removed,
}

#[derive(Clone, Debug)]
pub enum AddressFault {
    Malformed(AddressError),
    /// A good address stands in quotes or parentheses.
    Wrapped {
        address: String,
    },
    /// It goes on past this resource or module output.
    Attribute {
        object: String,
    },
    ComputedKey,
    /// It names a kind of thing that cannot stand there.
    WrongKind,
    /// `removed` takes no keys.
    InstanceKey,
    /// One side of a move is a module, and the other a resource.
    KindsDiffer,
    /// `"*"` in place of `all`.
    Wildcard,
    NoSuchArgument {
        owner: SmolStr,
        name: SmolStr,
        suggestion: Option<SmolStr>,
    },
    Undeclared {
        /// As far as the part that is not declared.
        address: StateAddress,
        /// The whole address, with that part corrected.
        suggestion: Option<StateAddress>,
    },
    NoInstance {
        /// As far as the key that is wrong.
        address: StateAddress,
        block: Site,
        keys: KnownKeys,
    },
    StillDeclared {
        address: StateAddress,
        block: Site,
    },
    /// A move to where it starts.
    SameAddress,
    /// An earlier block has the same address here.
    Repeated {
        address: StateAddress,
        first: Site,
    },
    /// Moves that lead back to their start.
    Circular,
    /// An import into a called module chooses a provider.
    ProviderForCallee,
    /// A called module has this `import` block.
    InCallee {
        import: Site,
    },
}

#[derive(Clone, Debug)]
pub enum ProviderFault {
    UndeclaredAlias {
        name: ProviderName,
        suggestion: Option<SmolStr>,
    },
    /// A call leaves out a configuration that its module declares or uses at `needed`.
    NotPassed { name: ProviderName, needed: Site },
    /// A call passes an alias that its module does not declare.
    NotAccepted {
        name: ProviderName,
        suggestion: Option<SmolStr>,
    },
    /// A call passes a configuration that its module makes for itself.
    AlreadyConfigured { name: ProviderName, block: Site },
    /// The two sides of an entry in `providers` have these different sources.
    OtherProvider { wanted: SmolStr, given: SmolStr },
    /// A call has this meta-argument, though a module under it has a provider block of its own.
    OwnProvider {
        meta_argument: &'static str,
        block: Site,
    },
    /// A provider with `for_each` is named without a key, or the reverse.
    InstanceKey { name: ProviderName, is_needed: bool },
    /// No release fits this constraint and the `other`, or this one alone.
    NoVersion {
        /// `None` for Terraform itself.
        provider: Option<SmolStr>,
        other: Option<Site>,
    },
    /// The constraint excludes what the lock file of the module in `directory` selects.
    Locked {
        provider: SmolStr,
        version: Version,
        directory: std::path::PathBuf,
    },
}
