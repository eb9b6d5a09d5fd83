use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use proptest::prelude::*;
use tolmach_policy::Reach;

/// Whether it is allowed where it is spelled out, under a wildcard, and with a key in the clear.
fn allowed(address: impl Into<IpAddr>) -> [bool; 3] {
    let address = address.into();
    [Reach::Any, Reach::Public, Reach::Private].map(|reach| reach.check("host", address).is_ok())
}

#[test]
fn g20_each_kind_of_address_is_allowed_only_where_it_belongs() {
    let kinds: [(&[&str], _); 4] = [
        (&["8.8.8.8", "172.32.0.1", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::808:808"], [true, true, false]),
        (
            &["127.0.0.1", "0.0.0.0", "10.1.2.3", "172.31.0.1", "192.168.0.1", "100.64.0.1", "::1", "::", "fd12::1"],
            [true, false, true],
        ),
        (
            &["198.18.0.1", "2001::1", "64:ff9b::a00:1", "64:ff9b:1::1", "2002:7f00:1::", "::10.0.0.1", "fec0::1"],
            [true, false, false],
        ),
        (
            &[
                "169.254.169.254",
                "fe80::1",
                "fd00:ec2::254",
                "100.100.100.200",
                "224.0.0.1",
                "255.255.255.255",
                "ff02::1",
            ],
            [false; 3],
        ),
    ];
    for (addresses, expected) in kinds {
        for address in addresses {
            assert_eq!(allowed(address.parse::<IpAddr>().unwrap()), expected, "{address}");
        }
    }
}

fn any_v4() -> impl Strategy<Value = Ipv4Addr> {
    let near_the_edges =
        prop::sample::select(vec![[10, 0], [127, 0], [169, 254], [172, 16], [192, 168], [100, 64], [8, 8]]);
    prop_oneof![any::<[u8; 4]>(), (near_the_edges, any::<[u8; 2]>()).prop_map(|([a, b], [c, d])| [a, b, c, d])]
        .prop_map(Into::into)
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn what_the_standard_library_calls_private_is_never_public(address in any_v4()) {
        let private = address.is_private() || address.is_loopback() || address.is_link_local() || address.is_multicast();
        prop_assert!(!(private && allowed(address)[1]));
    }

    #[test]
    fn g20_ipv4_inside_ipv6_gains_nothing(address in any_v4()) {
        let bits = u128::from(u32::from(address));
        for wrapped in [0xffff << 32 | bits, 0x64_ff9b << 96 | bits, 0x2002 << 112 | bits << 80] {
let outer = allowed(Ipv6Addr::from(wrapped));
let inner = allowed(address);
            prop_assert!(outer.into_iter().zip(inner).all(|(outer, inner)| !outer || inner), "{wrapped:x}");
        }
    }
}
