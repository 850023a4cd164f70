//! Which addresses an http hook may reach, so that a repository cannot aim the user's machine at its own network.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::LazyLock;

use ipnet::IpNet;

use crate::diagnostic::Code;
use crate::settings::Settings;
use crate::source::Owner;

fn networks(list: &str) -> Vec<IpNet> {
    list.split(' ').map(|network| network.parse().expect("the lists below hold only networks")).collect()
}

/// No setting opens these. They hold the cloud providers' metadata services.
static SHUT: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    networks("0.0.0.0/8 169.254.0.0/16 100.100.100.200/32 224.0.0.0/3 ::/128 fe80::/10 fd00:ec2::254/128 ff00::/8")
});
static PRIVATE: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    networks("10.0.0.0/8 100.64.0.0/10 172.16.0.0/12 192.0.0.0/24 192.168.0.0/16 fc00::/7 fec0::/10 64:ff9b:1::/48")
});

/// A mapped, NAT64 or 6to4 address leads to the IPv4 address inside it.
fn destination(address: IpAddr) -> IpAddr {
    let IpAddr::V6(outer) = address else { return address };
    match outer.segments() {
        _ if outer.is_loopback() || outer.is_unspecified() => address,
        [0, 0, 0, 0, 0, 0 | 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            Ipv4Addr::from_bits((u32::from(high) << 16) | u32::from(low)).into()
        }
        _ => address,
    }
}

#[derive(Clone, Debug)]
pub(crate) struct AddressGuard {
    opened: Vec<IpNet>,
}

impl AddressGuard {
    pub(super) fn load(settings: &Settings<'_>) -> Self {
        let mut opened = Vec::new();
        for (origin, list) in settings.everywhere("httpHookAllowedNetworks") {
            if origin.owner == Owner::Workspace {
                list.warn(Code::IgnoredSetting, "a project cannot set it");
                continue;
            }
            opened.extend(list.expect_items().unwrap_or_default().iter().filter_map(|entry| {
                let network = entry.expect_text()?.parse::<IpNet>();
                network.inspect_err(|_| entry.error(Code::InvalidValue, "must be a network, such as 10.0.0.0/8")).ok()
            }));
        }
        Self { opened }
    }

    /// `name` is what resolved to `address`, unless the URL holds the address itself.
    pub fn check(&self, address: IpAddr, name: Option<&str>) -> Result<(), String> {
        let inner = destination(address);
        let is_in = |networks: &[IpNet]| networks.iter().any(|network| network.contains(&inner));
        let is_plainly_local =
            address.to_canonical().is_loopback() && name.is_none_or(|name| name.trim_end_matches('.') == "localhost");
        if is_in(&SHUT) {
            Err(format!("{address} is an address that hooks may never reach"))
        } else if inner.is_loopback() && !is_plainly_local {
            Err(format!("{address} is this machine, which a hook must call localhost"))
        } else if is_in(&PRIVATE) && !is_in(&self.opened) {
            Err(format!("{address} is a private address; your own httpHookAllowedNetworks can open it"))
        } else {
            Ok(())
        }
    }
}
