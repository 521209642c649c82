//! Units that wait for one another.

/// By node, a number that just those nodes share which can reach each other.
///
/// This is Kosaraju's algorithm, without recursion.
pub(crate) fn components(edges: &[Vec<usize>]) -> Vec<usize> {
    let mut reversed = vec![Vec::new(); edges.len()];
    for (from, targets) in edges.iter().enumerate() {
        for to in targets {
            reversed[*to].push(from);
        }
    }
    let mut components: Vec<Option<usize>> = vec![None; edges.len()];
    for first in finishing_order(edges).into_iter().rev() {
        let mut pending = vec![first];
        while let Some(node) = pending.pop() {
            if components[node].is_none() {
                components[node] = Some(first);
                pending.extend(&reversed[node]);
            }
        }
    }
    components.into_iter().flatten().collect()
}

/// Each node after those that it leads to, except on a cycle.
pub(crate) fn finishing_order(edges: &[Vec<usize>]) -> Vec<usize> {
    let mut order = Vec::with_capacity(edges.len());
    let mut is_seen = vec![false; edges.len()];
    for first in 0..edges.len() {
        if std::mem::replace(&mut is_seen[first], true) {
            continue;
        }
        let mut path = vec![(first, edges[first].iter())];
        while let Some((node, targets)) = path.last_mut() {
            match targets.find(|target| !is_seen[**target]) {
                Some(&target) => {
                    is_seen[target] = true;
                    path.push((target, edges[target].iter()));
                }
                None => {
                    order.push(*node);
                    path.pop();
                }
            }
        }
    }
    order
}
