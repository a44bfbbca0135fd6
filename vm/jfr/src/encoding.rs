//! Numbers, strings and records, as a chunk has them.

const NULL_STRING: u8 = 0;
const UTF8_STRING: u8 = 3;
/// The bytes that the size of a long record is padded to.
const PADDED_SIZE: usize = 4;

/// Seven bits to a byte, lowest first. The ninth byte has eight.
pub fn put_integer(out: &mut Vec<u8>, mut value: u64) {
    for _ in 0..8 {
        if value < 0x80 {
            break;
        }
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

pub fn put_string(out: &mut Vec<u8>, text: Option<&str>) {
    let Some(text) = text else { return out.push(NULL_STRING) };
    out.push(UTF8_STRING);
    put_integer(out, text.len() as u64);
    out.extend_from_slice(text.as_bytes());
}

/// Puts the size, which counts itself, before `body`.
pub fn put_record(out: &mut Vec<u8>, body: &[u8]) {
    if body.len() < 0x7f {
        out.push(body.len() as u8 + 1);
    } else {
        let size = body.len() + PADDED_SIZE;
        out.extend([size as u8 | 0x80, (size >> 7) as u8 | 0x80, (size >> 14) as u8 | 0x80, (size >> 21) as u8]);
    }
    out.extend_from_slice(body);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn encoded(value: u64) -> Vec<u8> {
        let mut out = Vec::new();
        put_integer(&mut out, value);
        out
    }

    #[test]
    fn integers_take_at_most_nine_bytes() {
        assert_eq!(encoded(0x7f), [0x7f]);
        assert_eq!(encoded(300), [0xac, 0x02]);
        assert_eq!(encoded(u64::MAX), [0xff; 9]);
    }

    #[test]
    fn the_size_of_a_record_counts_itself() {
        let (mut short, mut long) = (Vec::new(), Vec::new());
        put_record(&mut short, &[0; 126]);
        put_record(&mut long, &[0; 127]);
        assert_eq!((short.len(), short[0]), (127, 127));
        assert_eq!((long.len(), &long[..4]), (131, &[0x83, 0x81, 0x80, 0][..]));
    }
}
