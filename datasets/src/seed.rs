//! Random generators that depend on nothing but their stated purpose.

use rand::SeedableRng;

/// The generator behind every random choice. Its stream is the same on every platform.
pub type Generator = rand_chacha::ChaCha8Rng;

/// A generator seeded by a purpose, such as `"folds"`, and numbers, such as the seed and the repeat.
pub fn generator(purpose: &str, numbers: &[u64]) -> Generator {
    let mut hasher = blake3::Hasher::new();
    for number in numbers {
        hasher.update(&number.to_le_bytes());
    }
    Generator::from_seed(hasher.update(purpose.as_bytes()).finalize().into())
}
