//! Deals images, or their entries, among the runs that share an audit.

/// One of several runs that share an audit.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// `number` counts from one.
    pub fn new(number: usize, count: usize) -> Option<Self> {
        (1..=count).contains(&number).then(|| Self { index: number - 1, count })
    }

    /// Images are dealt out whole if there are enough of them, which saves booting each in every shard.
    pub fn has_image(self, image: usize, images: usize) -> bool {
        images < self.count || image % self.count == self.index
    }

    pub fn has_entry(self, entry: usize, image: usize, images: usize) -> bool {
        images >= self.count || (image + entry) % self.count == self.index
    }
}
