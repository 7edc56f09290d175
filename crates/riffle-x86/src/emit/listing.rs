//! A finished function as lines of assembly.

use riffle_codegen::emit::{Listing, labelled_lines};

use super::{Item, Kind};
use crate::isa;

pub(super) struct Items {
    pub items: Vec<Item>,
    /// The index of each item that refers to another, and that other's.
    pub jumps: Vec<(u32, u32)>,
}

impl Listing for Items {
    fn lines(&self, prefix: &str) -> Vec<String> {
        let lines = labelled_lines(&self.items, &self.jumps, prefix, |item, target| match &item.kind {
            Kind::Table(inst) => isa::print(inst, target).unwrap_or_else(|| format!("<{inst:?}>")),
            Kind::Spelled(text) => text.to_string(),
            Kind::Branch { cond, .. } => format!("j{}\t{target}", cond.map_or_else(|| "mp".into(), |cond| cond.name())),
            Kind::Padding { align, .. } => format!(".p2align\t{align}"),
        });
        lines.into_iter().zip(&self.items).filter(|(_, item)| !item.is_empty_padding()).map(|(line, _)| line).collect()
    }

    fn features(&self) -> Vec<&'static str> {
        Vec::new()
    }
}
