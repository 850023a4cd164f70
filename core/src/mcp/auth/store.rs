//! Where a sign-in is kept: a file for each server that only the user can read, or the host's own store.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Credentials, in_background};
use crate::mcp::{Caller, limits};
use crate::{Service, files, platform, wire};

pub(super) const VERSION: u64 = 1;
/// Longer than a refresh can take.
const TURN_TIMEOUT: Duration = Duration::from_secs(90);
const TURN_POLL: Duration = Duration::from_millis(20);

/// `docs/mcp-auth.md` describes it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    pub version: u64,
    /// The tokens and the client are good for this issuer alone.
    pub issuer: String,
    pub client_id: String,
    pub client_secret: Option<String>,
    pub access_token: String,
    pub refresh_token: Option<String>,
    /// In seconds since 1970.
    pub expires_at: Option<u64>,
    /// The seconds that the access token was issued for.
    pub lifetime: Option<u64>,
    pub scopes: Vec<String>,
    /// The `WWW-Authenticate` that led to the issuer.
    pub challenge: Option<String>,
}

impl Record {
    pub fn secrets(&self) -> impl Iterator<Item = String> {
        [Some(&self.access_token), self.refresh_token.as_ref(), self.client_secret.as_ref()]
            .into_iter()
            .flatten()
            .cloned()
    }

    /// A damaged record is no sign-in, and the next one replaces it. A newer one is left alone.
    fn parse(text: &str) -> Result<Option<Self>, String> {
        let record: Value = serde_json::from_str(text).unwrap_or_default();
        match record["version"].as_u64() {
            Some(version) if version > VERSION => {
                Err(format!("its stored sign-in has version {version}; this agentcore reads up to {VERSION}"))
            }
            _ => Ok(serde_json::from_value(record).ok()),
        }
    }
}

#[derive(Clone)]
pub(super) struct TokenFile(PathBuf);

impl TokenFile {
    fn fault(&self, error: io::Error) -> String {
        format!("{}: {error}", self.0.display())
    }

    pub fn save(&self, record: &Record) -> Result<(), String> {
        files::replace_private(&self.0, &format!("{:#}\n", json!(record))).map_err(|error| self.fault(error))
    }

    async fn lock(&self) -> io::Result<File> {
        platform::create_private_folder(&self.0.with_file_name(""))?;
        let file = platform::open_lock_file(&self.0.with_extension("lock"))?;
        let locked = async {
            loop {
                match file.try_lock() {
                    Err(TryLockError::WouldBlock) => tokio::time::sleep(TURN_POLL).await,
                    other => return other,
                }
            }
        };
        tokio::time::timeout(TURN_TIMEOUT, locked)
            .await
            .map_err(|_| io::Error::other("another process holds its lock"))??;
        Ok(file)
    }
}

pub(super) enum Store<'a> {
    File(TokenFile),
    Host { caller: &'a dyn Caller, key: String },
}

impl<'a> Store<'a> {
    pub fn of(credentials: &Credentials, caller: &'a dyn Caller) -> Self {
        // With the issuer's document in the key, another entry for the same URL cannot send these tokens elsewhere.
        let (url, oauth) = (&credentials.remote.url, &credentials.remote.oauth);
        let key =
            wire::digest(json!([url.as_str(), oauth.client_id, oauth.metadata_url.as_ref().map(|url| url.as_str())]));
        match caller.offers(Service::Secrets) {
            true => Self::Host { caller, key },
            false => Self::File(TokenFile(
                credentials.setup.surroundings.config_dir.join(format!("agentcore/tokens/{key}.json")),
            )),
        }
    }

    pub fn file(&self) -> Option<TokenFile> {
        if let Self::File(file) = self { Some(file.clone()) } else { None }
    }

    async fn ask(caller: &dyn Caller, request: Value) -> Result<Value, String> {
        caller.ask(Service::Secrets, request).await.map_err(|error| format!("the host's secrets failed: {error}"))
    }

    pub async fn load(&self) -> Result<Option<Record>, String> {
        let text = match self {
            Self::File(file) => files::read_text(&file.0, limits::AUTH_BYTES).map_err(|error| file.fault(error))?,
            Self::Host { caller, key } => {
                Self::ask(*caller, json!({"action": "get", "key": key})).await?.as_str().map(str::to_owned)
            }
        };
        text.map_or(Ok(None), |text| Record::parse(&text))
    }

    pub async fn save(&self, record: &Record) -> Result<(), String> {
        match self {
            Self::File(file) => file.save(record),
            Self::Host { caller, key } => {
                Self::ask(*caller, json!({"action": "set", "key": key, "value": json!(record).to_string()}))
                    .await
                    .map(drop)
            }
        }
    }

    pub async fn delete(&self) -> Result<(), String> {
        match self {
            Self::File(file) => match fs::remove_file(&file.0) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => Err(file.fault(error)),
                _ => Ok(()),
            },
            Self::Host { caller, key } => Self::ask(*caller, json!({"action": "delete", "key": key})).await.map(drop),
        }
    }

    /// While the result is held, no other process changes this server's file.
    pub async fn take_turn(&self) -> Result<Option<File>, String> {
        let Some(file) = self.file() else { return Ok(None) };
        in_background(async move { file.lock().await.map(Some).map_err(|error| file.fault(error)) }).await
    }
}
