//! Why a question cannot be asked.

#[derive(Debug, thiserror::Error)]
pub enum ScenarioError {}
