//! The users of every value, in two flat arrays.

use cranelift_entity::EntityRef;

use crate::{Function, Value};

pub struct Uses {
    starts: Vec<u32>,
    users: Vec<Value>,
}

impl Uses {
    pub fn new(func: &Function) -> Uses {
        // Counts go two places up, and filling moves each start back to its own place.
        let mut starts = vec![0; func.values.len() + 2];
        func.insts().for_each(|user| func[user].args.iter().for_each(|arg| starts[arg.index() + 2] += 1));
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut users = vec![Value::new(0); total as usize];
        func.insts().for_each(|user| {
            for arg in &func[user].args {
                let next = &mut starts[arg.index() + 1];
                users[*next as usize] = user;
                *next += 1;
            }
        });
        Uses { starts, users }
    }

    /// In layout order, once for each operand. A value that is newer than this analysis has none.
    #[inline]
    pub fn of(&self, value: Value) -> &[Value] {
        match self.starts.get(value.index()..value.index() + 2) {
            Some(&[start, end]) => &self.users[start as usize..end as usize],
            _ => &[],
        }
    }

    /// The user, if there is exactly one use.
    #[inline]
    pub fn only(&self, value: Value) -> Option<Value> {
        if let [user] = self.of(value) { Some(*user) } else { None }
    }
}
