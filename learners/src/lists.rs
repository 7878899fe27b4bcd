//! Many short lists in one allocation.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use wugbench_datasets::Symbol;

#[derive(Clone, Debug)]
pub(crate) struct Lists<T> {
    items: Vec<T>,
    /// One more than there are lists.
    bounds: Vec<u32>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { items: Vec::new(), bounds: vec![0] }
    }
}

impl<T> Lists<T> {
    /// Room that stays unused is never touched, and so costs less than moving the items would.
    pub fn reserve(&mut self, lists: usize, items: usize) {
        self.bounds.reserve(lists);
        self.items.reserve(items);
    }

    #[inline]
    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.bounds.push(self.items.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// Where a list stands among all the items.
    #[inline]
    pub fn range(&self, list: usize) -> std::ops::Range<usize> {
        self.bounds[list] as usize..self.bounds[list + 1] as usize
    }

    #[inline]
    pub fn get(&self, list: usize) -> &[T] {
        &self.items[self.range(list)]
    }

    /// The list that holds an item.
    pub fn holder(&self, item: usize) -> usize {
        self.bounds.partition_point(|&bound| bound as usize <= item) - 1
    }

    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn iter(&self) -> impl Iterator<Item = &[T]> {
        (0..self.len()).map(|list| self.get(list))
    }
}

impl Lists<u32> {
    /// Numbers the items, all below `count`, in order of first use. It also returns each one's new number.
    pub fn renumbered(mut self, count: usize) -> (Self, Vec<u32>) {
        let (mut numbers, mut next) = (vec![u32::MAX; count], 0);
        for item in &mut self.items {
            let number = &mut numbers[*item as usize];
            *item = next.min(*number);
            next += u32::from(std::mem::replace(number, *item) == u32::MAX);
        }
        (self, numbers)
    }

    /// For each number below `count`, the lists that hold it.
    pub fn transpose(&self, count: usize) -> Self {
        let mut bounds = vec![0u32; count + 1];
        self.items.iter().for_each(|&item| bounds[item as usize + 1] += 1);
        (0..count).for_each(|item| bounds[item + 1] += bounds[item]);
        let mut next = bounds.clone();
        let mut items = vec![0; self.items.len()];
        for (list, members) in self.iter().enumerate() {
            for &item in members {
                items[next[item as usize] as usize] = list as u32;
                next[item as usize] += 1;
            }
        }
        Self { items, bounds }
    }
}

/// Numbers that are saved as one block of bytes, so that loading need not decode each.
pub(crate) struct Block<T>(pub T);

impl<T: AsRef<[u32]>> Serialize for Block<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let words: Vec<[u8; 4]> = self.0.as_ref().iter().map(|number| number.to_le_bytes()).collect();
        serializer.serialize_bytes(words.as_flattened())
    }
}

impl<'de> Deserialize<'de> for Block<Vec<u32>> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let words = <&[u8]>::deserialize(deserializer)?.as_chunks().0;
        Ok(Self(words.iter().map(|&word| u32::from_le_bytes(word)).collect()))
    }
}

impl Serialize for Lists<u32> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (Block(&self.items), Block(&self.bounds)).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Lists<u32> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (Block::<Vec<u32>>(items), Block::<Vec<u32>>(bounds)) = Deserialize::deserialize(deserializer)?;
        let is_sound =
            bounds.first() == Some(&0) && bounds.is_sorted() && bounds.last() == Some(&(items.len() as u32));
        is_sound
            .then_some(Self { items, bounds })
            .ok_or_else(|| D::Error::custom("the bounds do not fit the items"))
    }
}

impl Serialize for Lists<Symbol> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de> Deserialize<'de> for Lists<Symbol> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut lists = Self::default();
        Vec::<Vec<Symbol>>::deserialize(deserializer)?.into_iter().for_each(|list| lists.push(list));
        Ok(lists)
    }
}
