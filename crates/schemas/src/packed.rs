//! The packed form of a provider's releases: tables of records that can each be decoded alone.
//!
//! Equal names, types and blocks are stored once for all releases, and a record refers only to records before it.
//! Nothing is compressed, so the built-in providers are read in place. A change here needs a new [`FORMAT`], and
//! `regenerate.sh` to be run.

use std::borrow::Cow;
use std::hash::Hash;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::model::{Kind, Nesting, ProviderVersion, Usage};

/// Tells this layout from that of another release of tflint-rs, which may share a cache with it.
pub const FORMAT: u32 = 2;

#[derive(Serialize, Deserialize)]
pub struct Packed<'a> {
    pub source: String,
    #[serde(borrow)]
    pub records: Records<'a>,
    /// The oldest first.
    #[serde(borrow)]
    pub releases: Vec<ReleaseRecord<'a>>,
}

/// What the releases share.
#[derive(Serialize, Deserialize)]
pub struct Records<'a> {
    #[serde(borrow)]
    pub names: Table<'a>,
    #[serde(borrow)]
    pub types: Table<'a>,
    #[serde(borrow)]
    pub blocks: Table<'a>,
}

#[derive(Serialize, Deserialize)]
pub struct ReleaseRecord<'a> {
    pub version: Option<ProviderVersion>,
    pub configuration: Option<BlockId>,
    /// For each of [`Kind::ALL`], the records `(&str, BlockId)` sorted by name.
    #[serde(borrow)]
    pub kinds: [Table<'a>; Kind::ALL.len()],
    /// The records `(&str, FunctionRecord)` sorted by name.
    #[serde(borrow)]
    pub functions: Table<'a>,
}

impl Packed<'_> {
    pub fn into_owned(self) -> Packed<'static> {
        let release = |release: ReleaseRecord| ReleaseRecord {
            version: release.version,
            configuration: release.configuration,
            kinds: release.kinds.map(Table::into_owned),
            functions: release.functions.into_owned(),
        };
        Packed {
            source: self.source,
            records: Records {
                names: self.records.names.into_owned(),
                types: self.records.types.into_owned(),
                blocks: self.records.blocks.into_owned(),
            },
            releases: self.releases.into_iter().map(release).collect(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NameId(pub usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TypeId(pub usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BlockId(pub usize);

#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TypeRecord {
    Dynamic,
    Bool,
    Number,
    String,
    List(TypeId),
    Set(TypeId),
    Map(TypeId),
    Tuple(Vec<TypeId>),
    Object(Vec<MemberRecord>),
}

#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MemberRecord {
    pub name: NameId,
    pub ty: TypeId,
    pub optional: bool,
}

#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BlockRecord {
    pub attributes: Vec<AttributeRecord>,
    pub blocks: Vec<NestedRecord>,
    /// Whether its lists and sets of objects may be written as blocks.
    pub attributes_as_blocks: bool,
    pub deprecated: bool,
}

#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AttributeRecord {
    pub name: NameId,
    pub ty: TypeId,
    pub usage: Usage,
    pub flags: Flags,
    /// The attributes of a nested type.
    pub members: Option<BlockId>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Flags: u8 {
        const COMPUTED = 1;
        const SENSITIVE = 1 << 1;
        const WRITE_ONLY = 1 << 2;
        const DEPRECATED = 1 << 3;
    }
}

#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NestedRecord {
    pub name: NameId,
    pub nesting: Nesting,
    pub min_items: u32,
    pub max_items: Option<u32>,
    pub block: BlockId,
}

#[derive(Serialize, Deserialize)]
pub struct FunctionRecord {
    pub parameters: Vec<ParameterRecord>,
    pub variadic: Option<ParameterRecord>,
    pub result: TypeId,
}

#[derive(Serialize, Deserialize)]
pub struct ParameterRecord {
    pub name: NameId,
    pub ty: TypeId,
    pub nullable: bool,
}

pub fn encode(record: &(impl Serialize + ?Sized)) -> Vec<u8> {
    postcard::to_allocvec(record).expect("records are plain data of known length")
}

/// Records by number.
#[derive(Default, Serialize, Deserialize)]
pub struct Table<'a> {
    /// Where each record starts, as a little-endian `u32`.
    #[serde(borrow)]
    starts: Cow<'a, [u8]>,
    #[serde(borrow)]
    records: Cow<'a, [u8]>,
}

impl Table<'_> {
    pub fn len(&self) -> usize {
        self.starts().len()
    }

    pub fn get<'s, R: Deserialize<'s>>(&'s self, index: usize) -> Option<R> {
        self.at(self.starts().get(index)?)
    }

    /// The names of a table whose records start with one.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.starts().iter().filter_map(|start| self.at(start))
    }

    /// The number of a record in a table that is sorted by such names.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.starts()
            .binary_search_by_key(&Some(name), |start| self.at(start))
            .ok()
    }

    pub fn push(&mut self, record: &(impl Serialize + ?Sized)) -> usize {
        let start = self.records.len() as u32;
        self.starts.to_mut().extend(start.to_le_bytes());
        self.records.to_mut().extend(encode(record));
        self.len() - 1
    }

    fn into_owned(self) -> Table<'static> {
        Table {
            starts: self.starts.into_owned().into(),
            records: self.records.into_owned().into(),
        }
    }

    fn starts(&self) -> &[[u8; 4]] {
        self.starts.as_chunks().0
    }

    fn at<'s, R: Deserialize<'s>>(&'s self, start: &[u8; 4]) -> Option<R> {
        postcard::from_bytes(self.records.get(u32::from_le_bytes(*start) as usize..)?).ok()
    }
}

/// Fills a table in which equal records have one number.
pub struct Interner<R> {
    pub table: Table<'static>,
    numbers: FxHashMap<R, usize>,
}

impl<R> Default for Interner<R> {
    fn default() -> Self {
        Interner {
            table: Table::default(),
            numbers: FxHashMap::default(),
        }
    }
}

impl<R: Eq + Hash + Serialize> Interner<R> {
    pub fn intern(&mut self, record: R) -> usize {
        *self
            .numbers
            .entry(record)
            .or_insert_with_key(|record| self.table.push(record))
    }
}
