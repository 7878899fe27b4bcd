//! Lines a form up with its lemma.

use ndarray::Array2;

use crate::Symbol;

/// A stretch that a lemma and its form share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Block {
    pub in_lemma: usize,
    pub in_form: usize,
    pub length: usize,
}

impl Block {
    pub fn lemma_end(self) -> usize {
        self.in_lemma + self.length
    }

    pub fn form_end(self) -> usize {
        self.in_form + self.length
    }
}

/// A longest common subsequence, in as few blocks as possible, and as early as possible.
pub fn align(lemma: &[Symbol], form: &[Symbol]) -> Vec<Block> {
    // A shared symbol outweighs any number of blocks.
    const SHARED: i32 = 1 << 14;
    // The best score of the rest of both words: outside a block, and just after a shared symbol.
    let mut rest = Array2::from_elem((lemma.len() + 1, form.len() + 1), [0, 0]);
    let sharing = |rest: &Array2<[i32; 2]>, i: usize, j: usize, continues: bool| {
        (lemma[i] == form[j]).then(|| SHARED - i32::from(!continues) + rest[(i + 1, j + 1)][1])
    };
    for i in (0..lemma.len()).rev() {
        for j in (0..form.len()).rev() {
            let skipping = rest[(i + 1, j)][0].max(rest[(i, j + 1)][0]);
            rest[(i, j)] =
                [false, true].map(|continues| sharing(&rest, i, j, continues).unwrap_or(0).max(skipping));
        }
    }

    let (mut i, mut j, mut blocks) = (0, 0, Vec::<Block>::new());
    while i < lemma.len() && j < form.len() {
        let open = blocks.last_mut().filter(|block| (block.lemma_end(), block.form_end()) == (i, j));
        if sharing(&rest, i, j, open.is_some()) == Some(rest[(i, j)][usize::from(open.is_some())]) {
            match open {
                Some(block) => block.length += 1,
                None => blocks.push(Block { in_lemma: i, in_form: j, length: 1 }),
            }
            (i, j) = (i + 1, j + 1);
        } else if rest[(i, j + 1)][0] >= rest[(i + 1, j)][0] {
            j += 1;
        } else {
            i += 1;
        }
    }
    blocks
}
