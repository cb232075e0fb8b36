//! Labels and `goto`. A jump's clean-ups are added once the whole function is translated.

use inkwell::basic_block::BasicBlock;
use inkwell::values::PhiValue;
use rustc_hash::{FxHashMap, FxHashSet};

use super::function::FunctionGen;
use super::scope::Depth;
use crate::cir::{ExprId, ExprKind, LabelId, Span};
use crate::diagnostics::Result;
use crate::llvm;

/// A label or a `goto`.
#[derive(Clone)]
struct Point<'c> {
    block: BasicBlock<'c>,
    depth: Depth,
    /// The blocks of statements around it. They tell apart the copies of a label in duplicated code.
    path: Vec<u32>,
    span: Span,
}

#[derive(Default)]
pub struct Gotos<'c> {
    labels: FxHashMap<LabelId, Vec<Point<'c>>>,
    /// The blocks of labels whose address was taken before they were reached.
    promised: Vec<(LabelId, BasicBlock<'c>)>,
    pending: Vec<(LabelId, Point<'c>)>,
    /// The one block that all computed gotos go through; LLVM copies it back into each.
    dispatch: Option<(BasicBlock<'c>, PhiValue<'c>)>,
    path: Vec<u32>,
    blocks_seen: u32,
}

impl Gotos<'_> {
    pub fn enter_block(&mut self) {
        self.blocks_seen += 1;
        self.path.push(self.blocks_seen);
    }

    pub fn leave_block(&mut self) {
        self.path.pop();
    }
}

impl<'c> FunctionGen<'_, '_, 'c> {
    fn point(&self) -> Point<'c> {
        Point {
            block: self.ir.block(),
            depth: self.scopes.depth,
            path: self.jumps.gotos.path.clone(),
            span: self.span,
        }
    }

    pub fn label(&mut self, label: LabelId) {
        let promised = self.module.addressed_labels.get(&(self.id, label));
        let block = promised.copied().filter(|_| !self.jumps.gotos.labels.contains_key(&label));
        let block = block.unwrap_or_else(|| self.new_block());
        self.module.addressed_labels.insert((self.id, label), block);
        self.fall_into(block);
        let point = self.point();
        self.jumps.gotos.labels.entry(label).or_default().push(point);
    }

    pub fn label_address(&mut self, label: LabelId) -> llvm::Value<'c> {
        if !self.module.addressed_labels.contains_key(&(self.id, label)) {
            let block = self.new_block();
            self.module.addressed_labels.insert((self.id, label), block);
            self.jumps.gotos.promised.push((label, block));
        }
        llvm::block_address(self.module.addressed_labels[&(self.id, label)])
    }

    /// Leaves the block open until the label's clean-ups are known.
    pub fn goto(&mut self, label: LabelId) {
        self.jumps.gotos.pending.push((label, self.point()));
        self.is_open = false;
    }

    pub fn indirect_goto(&mut self, address: ExprId) -> Result<()> {
        if !self.module.side.runs_on_host_cores() {
            return Err(self.unsupported("computed goto on a GPU"));
        }
        let (address, from) = (self.value(address)?, self.ir.block());
        let (block, addresses) = self.jumps.gotos.dispatch.unwrap_or_else(|| {
            self.ir.move_to(self.new_block());
            (self.ir.block(), self.ir.phi(address.get_type()))
        });
        self.jumps.gotos.dispatch = Some((block, addresses));
        addresses.add_incoming(&[(&address, from)]);
        self.ir.move_to(from);
        self.jump(block);
        Ok(())
    }

    pub fn resolve_gotos(&mut self) -> Result<()> {
        let missing = |this: &Self, label| {
            this.unsupported(format!("reaching label '{}' from here", this.unit.labels[label]))
        };
        while let Some((label, from)) = self.jumps.gotos.pending.pop() {
            self.locate(from.span);
            let shared = |to: &&Point| to.path.iter().zip(&from.path).take_while(|(a, b)| a == b).count();
            let to = self.jumps.gotos.labels.get(&label).and_then(|copies| copies.iter().max_by_key(shared));
            let (block, depth) = to.map(|to| (to.block, to.depth)).ok_or_else(|| missing(self, label))?;
            self.ir.move_to(from.block);
            (self.is_open, self.scopes.depth) = (true, from.depth);
            self.leave_to(block, self.scopes.common(from.depth, depth))?;
        }
        if let Some(&(label, _)) =
            self.jumps.gotos.promised.iter().find(|(label, _)| !self.jumps.gotos.labels.contains_key(label))
        {
            return Err(missing(self, label));
        }
        if let Some((block, addresses)) = self.jumps.gotos.dispatch {
            // Static initializers take addresses too, so look at the whole unit.
            let mut seen = FxHashSet::default();
            let candidates = self.unit.exprs.iter().filter_map(|(_, expr)| match expr.kind {
                ExprKind::LabelAddress(_, label) if seen.insert(label) => {
                    Some(self.jumps.gotos.labels.get(&label)?.iter())
                }
                _ => None,
            });
            self.ir.move_to(block);
            let candidates: Vec<_> = candidates.flatten().map(|point| point.block).collect();
            self.ir.jump_to_address(addresses.as_basic_value(), &candidates);
        }
        Ok(())
    }
}
