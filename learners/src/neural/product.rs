//! Matrix products.
//!
//! A matrix library first copies its operands into panels, which at a small network's sizes costs as
//! much as the sums. Here the right operand is read where it lies, and a tile of the result stays in
//! vector registers.

#![allow(unsafe_code)]

use multiversion::multiversion;
use pulp::{Arch, MemMask, Simd, WithSimd};
use rayon::prelude::*;

/// The rows of a tile. With four vectors a row under AVX-512, or two under AVX2, it fills the registers.
const TILE_ROWS: usize = 6;
/// The rows of the right operand that are used at once, so that they stay in the cache.
const DEPTH: usize = 256;
/// From this many multiplications on, a product is worth sharing among any idle threads.
const PARALLEL_FROM: usize = 1 << 24;

/// A row-major matrix, or its transpose.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    values: &'a [f32],
    shape: [usize; 2],
    strides: [usize; 2],
}

impl<'a> View<'a> {
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        Self { values, shape: [values.len() / columns, columns], strides: [columns, 1] }
    }

    pub fn transposed(self) -> Self {
        Self { shape: [self.shape[1], self.shape[0]], strides: [self.strides[1], self.strides[0]], ..self }
    }
}

/// The numbers of a row-major matrix, column by column.
#[multiversion(targets = "simd")]
pub(super) fn transpose(values: &[f32], columns: usize) -> Vec<f32> {
    const BLOCK: usize = 8;
    let (rows, mut turned) = (values.len() / columns, vec![0.0; values.len()]);
    let (whole_rows, whole_columns) = (rows - rows % BLOCK, columns - columns % BLOCK);
    for column in (0..whole_columns).step_by(BLOCK) {
        for row in (0..whole_rows).step_by(BLOCK) {
            let mut block = [[0.0; BLOCK]; BLOCK];
            for (down, line) in block.iter_mut().enumerate() {
                line.copy_from_slice(&values[(row + down) * columns + column..][..BLOCK]);
            }
            for across in 0..BLOCK {
                let line: [f32; BLOCK] = std::array::from_fn(|down| block[down][across]);
                turned[(column + across) * rows + row..][..BLOCK].copy_from_slice(&line);
            }
        }
    }
    for row in 0..rows {
        for column in if row < whole_rows { whole_columns } else { 0 }..columns {
            turned[column * rows + row] = values[row * columns + column];
        }
    }
    turned
}

/// `left · rightᵀ`, of two row-major matrices. It transposes whichever numbers are fewer.
pub(super) fn product_with_transpose(left: &[f32], right: &[f32], inner: usize) -> Vec<f32> {
    let (rows, columns) = (left.len() / inner, right.len() / inner);
    if rows * (inner + columns) < right.len() {
        transpose(&product(View::new(right, inner), &transpose(left, inner)), rows)
    } else {
        product(View::new(left, inner), &transpose(right, inner))
    }
}

fn product(left: View, right: &[f32]) -> Vec<f32> {
    let mut sum = vec![0.0; left.shape[0] * (right.len() / left.shape[1])];
    add_product(&mut sum, left, right);
    sum
}

/// `sum += left · right`, where `sum` and `right` are row-major.
pub(super) fn add_product(sum: &mut [f32], left: View, right: &[f32]) {
    let ([rows, inner], columns) = (left.shape, right.len() / left.shape[1]);
    if rows * right.len() < PARALLEL_FROM {
        return Arch::new().dispatch(Product::new(sum, left, right));
    }
    // Each number is summed in the same order whichever thread has its row.
    let share = rows.div_ceil(rayon::current_num_threads()).next_multiple_of(TILE_ROWS);
    sum.par_chunks_mut(share * columns).enumerate().for_each(|(index, sum)| {
        let values = &left.values[index * share * left.strides[0]..];
        let left = View { values, shape: [share.min(rows - index * share), inner], ..left };
        Arch::new().dispatch(Product::new(sum, left, right));
    });
}

struct Product<'a> {
    sum: &'a mut [f32],
    left: View<'a>,
    right: &'a [f32],
    columns: usize,
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let [rows, inner] = self.left.shape;
        // A tile of few rows must be wide, or each sum would wait for its own last term.
        let most_vectors = if rows <= 2 { 4 } else { (S::REGISTER_COUNT / 8).clamp(1, 4) };
        for start in (0..inner).step_by(DEPTH) {
            for (first, vectors) in even_parts(self.columns.div_ceil(S::F32_LANES), most_vectors) {
                let column = first * S::F32_LANES;
                for (row, height) in even_parts(rows, TILE_ROWS) {
                    macro_rules! by_shape {
                        ($($rows:literal)*) => {
                            match (height, vectors) {
                                $(($rows, 1) => self.tile::<S, $rows, 1>(simd, row, column, start),
                                ($rows, 2) => self.tile::<S, $rows, 2>(simd, row, column, start),
                                ($rows, 3) => self.tile::<S, $rows, 3>(simd, row, column, start),
                                ($rows, 4) => self.tile::<S, $rows, 4>(simd, row, column, start),)*
                                _ => unreachable!("a tile is at most 6 rows by 4 vectors"),
                            }
                        };
                    }
                    by_shape!(1 2 3 4 5 6);
                }
            }
        }
    }
}

/// Cuts a length into parts of at most `most`, each as its start and length. The last two are alike,
/// since a thin tile is slow.
#[inline(always)]
fn even_parts(length: usize, most: usize) -> impl Iterator<Item = (usize, usize)> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let left = length - start;
        let part = if left > most && left < 2 * most { left.div_ceil(2) } else { left.min(most) };
        start += part;
        (part > 0).then_some((start - part, part))
    })
}

impl<'a> Product<'a> {
    fn new(sum: &'a mut [f32], left: View<'a>, right: &'a [f32]) -> Self {
        let [rows, inner] = left.shape;
        let columns = right.len() / inner;
        assert!(right.len() == inner * columns && sum.len() == rows * columns, "the shapes do not fit");
        Self { sum, left, right, columns }
    }

    /// Adds the terms from `start` on to one tile of the sum. Its last vector may be partly outside.
    #[inline(always)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        row: usize,
        column: usize,
        start: usize,
    ) {
        let (lanes, columns, [row_stride, stride]) = (S::F32_LANES, self.columns, self.left.strides);
        let inside = lanes.min(columns - column - (VECTORS - 1) * lanes);
        // As it comes, the mask would make each load a call.
        let mask = MemMask::new(simd.mask_between_m32s(0, inside as u32).mask());
        // Under AVX2 a mask is slow. Most rows of `right` need none, since what follows them is the
        // next row, and the lanes outside are never stored.
        let end = self.left.shape[1].min(start + DEPTH);
        let mut masked_from = end;
        while masked_from > start && (masked_from - 1) * columns + column + VECTORS * lanes > self.right.len()
        {
            masked_from -= 1;
        }
        // SAFETY: `new` checked the shapes, and a view lies within its slice. The caller keeps the tile's
        // rows, and all its vectors but the last, within the matrices. For the last, the mask does so
        // wherever the whole vector would not be within its slice, or within the row that it writes.
        unsafe {
            let sum = self.sum.as_mut_ptr().add(row * columns + column);
            let mut tile = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
            for (row, tile) in tile.iter_mut().enumerate() {
                *tile = load(simd, mask, sum.add(row * columns));
            }
            let left = |term: usize| self.left.values.as_ptr().add(row * row_stride + term * stride);
            let right = |term: usize| self.right.as_ptr().add(term * columns + column);
            for term in start..masked_from {
                let right = right(term).cast::<[S::f32s; VECTORS]>().read_unaligned();
                add_term(simd, &mut tile, left(term), row_stride, right);
            }
            for term in masked_from..end {
                add_term(simd, &mut tile, left(term), row_stride, load(simd, mask, right(term)));
            }
            for (row, tile) in tile.iter().enumerate() {
                let sum = sum.add(row * columns);
                for (vector, &values) in tile.iter().enumerate() {
                    if vector + 1 < VECTORS || inside == lanes {
                        sum.cast::<S::f32s>().add(vector).write_unaligned(values);
                    } else {
                        simd.mask_store_ptr_f32s(mask, sum.add(vector * lanes), values);
                    }
                }
            }
        }
    }
}

/// Adds the product of a column and a row to a tile.
///
/// # Safety
///
/// `left` must have a number for each row of the tile, `stride` apart.
#[inline(always)]
unsafe fn add_term<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    tile: &mut [[S::f32s; VECTORS]; ROWS],
    left: *const f32,
    stride: usize,
    right: [S::f32s; VECTORS],
) {
    for (row, tile) in tile.iter_mut().enumerate() {
        // SAFETY: as the caller promises.
        let factor = simd.splat_f32s(unsafe { *left.add(row * stride) });
        for vector in 0..VECTORS {
            tile[vector] = simd.mul_add_e_f32s(factor, right[vector], tile[vector]);
        }
    }
}

/// # Safety
///
/// All but the last vector must be readable, and so must the lanes of the last that are in the mask.
#[inline(always)]
unsafe fn load<S: Simd, const VECTORS: usize>(
    simd: S,
    mask: MemMask<S::m32s>,
    from: *const f32,
) -> [S::f32s; VECTORS] {
    // SAFETY: as the caller promises.
    unsafe {
        let mut vectors = [simd.mask_load_ptr_f32s(mask, from.add((VECTORS - 1) * S::F32_LANES)); VECTORS];
        for (index, vector) in vectors[..VECTORS - 1].iter_mut().enumerate() {
            *vector = from.cast::<S::f32s>().add(index).read_unaligned();
        }
        vectors
    }
}

#[test]
fn every_shape_of_tile_gives_the_schoolbook_product() {
    let numbers =
        |count: usize, step: usize| (0..count).map(|index| (index * step % 7) as f32 - 3.0).collect();
    let small = itertools::iproduct!(1..=13, [1, 5, 300], [1, 7, 16, 17, 40, 64, 100]);
    for (rows, inner, columns) in small.chain([(200, 300, 300)]) {
        let (left, right): (Vec<f32>, Vec<f32>) = (numbers(rows * inner, 3), numbers(inner * columns, 5));
        let cell = |(row, column): (usize, usize)| {
            (0..inner).map(|term| left[row * inner + term] * right[term * columns + column]).sum::<f32>()
        };
        let expected: Vec<f32> = itertools::iproduct!(0..rows, 0..columns).map(cell).collect();
        assert_eq!(product(View::new(&transpose(&left, inner), rows).transposed(), &right), expected);
        assert_eq!(product_with_transpose(&left, &transpose(&right, columns), inner), expected);

        // The widths of vector that this processor would not choose.
        let mut sum = vec![0.0; expected.len()];
        Simd::vectorize(pulp::Scalar, Product::new(&mut sum, View::new(&left, inner), &right));
        assert_eq!(sum, expected);
        sum.fill(0.0);
        Simd::vectorize(pulp::Scalar512b, Product::new(&mut sum, View::new(&left, inner), &right));
        assert_eq!(sum, expected);
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = pulp::x86::V3::try_new() {
            sum.fill(0.0);
            Simd::vectorize(avx2, Product::new(&mut sum, View::new(&left, inner), &right));
            assert_eq!(sum, expected);
        }
    }
}
