"""From mixed Chinese, German and English to words."""
