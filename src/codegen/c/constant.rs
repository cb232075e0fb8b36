//! Constants, laid out byte for byte.

use inkwell::types::VectorType;

use super::ModuleGen;
use super::types::integer;
use crate::cir::{ExprId, ExprKind, FloatKind, Length, Symbol, Type as CType, TypeId};
use crate::diagnostics::Result;
use crate::llvm::{self, Value};

/// A constant and the bytes that it takes.
type Sized<'c> = (Value<'c>, u64);

/// Gaps of up to this many elements are filled in, to keep an array whole.
const SMALL_GAP: u64 = 16;

impl<'c> ModuleGen<'_, 'c> {
    /// A constant in its register type.
    pub fn scalar_constant(&mut self, id: ExprId) -> Result<Value<'c>> {
        let (unit, expr) = (self.unit, &self.unit[id]);
        let ty = self.value_type(expr.ty);
        let address = match expr.kind {
            ExprKind::Zero => return Ok(ty.const_zero()),
            ExprKind::Int(value) if ty.is_pointer_type() => {
                return Ok(self
                    .int(64, value)
                    .into_int_value()
                    .const_to_pointer(ty.into_pointer_type())
                    .into());
            }
            ExprKind::Int(value) => return Ok(integer(ty, value)),
            ExprKind::Bytes(ref bytes) => {
                let words: Vec<_> =
                    bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
                return Ok(ty.into_int_type().const_int_arbitrary_precision(&words).into());
            }
            ExprKind::Float(bits) => {
                let is_x87 = unit[expr.ty] == CType::Float(FloatKind::X87) && ty.is_float_type();
                let bits = self.int(if is_x87 { 80 } else { self.size(expr.ty) * 8 }, bits as i128);
                return Ok(llvm::constant_bitcast(bits, ty));
            }
            ExprKind::Address(symbol, 0) => self.address(symbol, expr.span)?,
            ExprKind::Address(symbol, bytes) => {
                llvm::constant_offset(self.context, self.address(symbol, expr.span)?, bytes)
            }
            ExprKind::LabelAddress(function, label) => {
                self.finish_function(function, expr.span)?;
                let block = self.addressed_labels.get(&(function, label));
                llvm::block_address(
                    *block.ok_or_else(|| unit.unsupported(expr.span, "the address of this label"))?,
                )
            }
            ExprKind::PointerDifference(end, start) => {
                let long = self.context.i64_type();
                let number = |label: Value<'c>| label.into_pointer_value().const_to_int(long);
                let (end, start) = (number(self.scalar_constant(end)?), number(self.scalar_constant(start)?));
                return Ok(end.const_sub(start).const_truncate_or_bit_cast(ty.into_int_type()).into());
            }
            _ => return Err(unit.unsupported(expr.span, "this initializer for a static variable")),
        };
        Ok(if ty.is_int_type() {
            address.into_pointer_value().const_to_int(ty.into_int_type()).into()
        } else {
            address
        })
    }

    /// How many scalars other than zero a constant has; `None` if it is not one that a function can copy.
    pub fn constant_weight(&self, id: ExprId) -> Option<u64> {
        match &self.unit[id].kind {
            ExprKind::Zero | ExprKind::Int(0) | ExprKind::Float(0) => Some(0),
            ExprKind::Address(Symbol::Global(global), _)
                if self.unit[*global].storage != Default::default() =>
            {
                None
            }
            ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Address(..) => Some(1),
            ExprKind::Bytes(bytes) => Some(bytes.len() as u64),
            ExprKind::Aggregate(members) => {
                members.iter().map(|&(_, member)| self.constant_weight(member)).sum()
            }
            _ => None,
        }
    }

    /// A constant as it lies in memory, of at least `size` bytes.
    pub fn padded_constant(&mut self, id: ExprId, size: u64) -> Result<Value<'c>> {
        let constant = self.stored_constant(id)?;
        Ok(self.concatenate(vec![(0, constant)], size).0)
    }

    fn stored_constant(&mut self, id: ExprId) -> Result<Sized<'c>> {
        let (unit, expr) = (self.unit, &self.unit[id]);
        let size = self.size(expr.ty);
        Ok(match (&expr.kind, &unit[expr.ty]) {
            (ExprKind::Zero, _) => (self.storage_type(expr.ty).const_zero(), size),
            (&ExprKind::Int(value), CType::Int(_)) if size > 16 => {
                let bytes: Vec<_> = (0..size).map(|byte| (value >> (byte * 8).min(127)) as u8).collect();
                self.bytes(&bytes)
            }
            (&ExprKind::Int(value), CType::Int(_)) => (self.int(size * 8, value), size),
            (ExprKind::Bytes(bytes), _) => {
                let mut bytes = bytes[..bytes.len().min(size as usize)].to_vec();
                if size - bytes.len() as u64 <= SMALL_GAP {
                    bytes.resize(size as usize, 0);
                }
                self.concatenate(vec![(0, self.bytes(&bytes))], size)
            }
            (ExprKind::Aggregate(members), CType::Record(_)) => self.record_constant(expr.ty, members)?,
            (ExprKind::Aggregate(members), &CType::Vector(lane, lanes)) => {
                let mut values = vec![self.value_type(lane).const_zero(); lanes as usize];
                for &(index, member) in members {
                    values[index as usize] = self.scalar_constant(member)?;
                }
                (VectorType::const_vector(&values).into(), size)
            }
            (ExprKind::Aggregate(members), &CType::Array(element, Length::Fixed(length))) => {
                self.array_constant(element, length, members)?
            }
            (ExprKind::Aggregate(members), &CType::Complex(part)) => self.array_constant(part, 2, members)?,
            _ => (self.scalar_constant(id)?, size),
        })
    }

    fn bytes(&self, bytes: &[u8]) -> Sized<'c> {
        (self.context.const_string(bytes, false).into(), bytes.len() as u64)
    }

    fn array_constant(
        &mut self,
        element: TypeId,
        length: u64,
        members: &[(u64, ExprId)],
    ) -> Result<Sized<'c>> {
        let stride = self.size(element);
        // Runs of elements of one LLVM type, each with its first index.
        let mut runs: Vec<(u64, Vec<Value<'c>>)> = Vec::new();
        let mut previous = None;
        for &(index, member) in members {
            let repeated = previous.filter(|&(previous, _)| previous == member);
            let value =
                repeated.map_or_else(|| self.padded_constant(member, stride), |(_, value)| Ok(value))?;
            previous = Some((member, value));
            match runs.last_mut() {
                Some((first, run))
                    if run[0].get_type() == value.get_type()
                        && index - *first <= run.len() as u64 + SMALL_GAP =>
                {
                    run.resize((index - *first) as usize, value.get_type().const_zero());
                    run.push(value);
                }
                _ => runs.push((index, vec![value])),
            }
        }
        if let Some((first, run)) =
            runs.last_mut().filter(|(first, run)| length - first <= run.len() as u64 + SMALL_GAP)
        {
            run.resize((length - *first) as usize, run[0].get_type().const_zero());
        }
        let piece = |(first, run): &(u64, Vec<Value<'c>>)| {
            (first * stride, (llvm::constant_array(run[0].get_type(), run), run.len() as u64 * stride))
        };
        Ok(self.concatenate(runs.iter().map(piece).collect(), length * stride))
    }

    fn record_constant(&mut self, record: TypeId, members: &[(u64, ExprId)]) -> Result<Sized<'c>> {
        let unit = self.unit;
        let mut pieces = Vec::new();
        let mut bit_field_bytes = std::collections::BTreeMap::<u64, u8>::new();
        for &(index, member) in members {
            let field = &unit.types.fields(record)[index as usize];
            match (field.bit_width, &unit[member].kind) {
                (None, _) => pieces.push((field.bit_offset / 8, self.stored_constant(member)?)),
                (Some(_), ExprKind::Zero) => {}
                (Some(width), ExprKind::Int(value)) => {
                    for bit in (0..u64::from(width)).filter(|&bit| value >> bit.min(127) & 1 == 1) {
                        let position = field.bit_offset + bit;
                        *bit_field_bytes.entry(position / 8).or_default() |= 1 << (position % 8);
                    }
                }
                _ => return Err(unit.unsupported(unit[member].span, "this initializer for a bit-field")),
            }
        }
        pieces.extend(bit_field_bytes.into_iter().map(|(offset, byte)| (offset, (self.int(8, byte), 1))));
        pieces.retain(|(_, (_, size))| *size != 0);
        pieces.sort_by_key(|piece| piece.0);
        Ok(self.concatenate(pieces, self.size(record)))
    }

    /// Puts constants at their offsets, with zeros between them and up to `size`.
    fn concatenate(&self, pieces: Vec<(u64, Sized<'c>)>, size: u64) -> Sized<'c> {
        let (mut values, mut end) = (Vec::new(), 0);
        for (offset, (value, size)) in pieces {
            values.extend((offset > end).then(|| self.bytes_type(offset - end).const_zero()));
            values.push(value);
            end = offset + size;
        }
        values.extend((size > end).then(|| self.bytes_type(size - end).const_zero()));
        let value =
            if let [only] = values[..] { only } else { self.context.const_struct(&values, true).into() };
        (value, size.max(end))
    }
}
