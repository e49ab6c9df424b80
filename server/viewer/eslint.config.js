import js from '@eslint/js';

export default [
  js.configs.recommended,
  {
    rules: {
      // tsc checks names against the browser's own declarations.
      'no-undef': 'off',
      'eqeqeq': 'error',
      'prefer-const': 'error',
      'no-restricted-properties': [
        'error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({property, message: 'Names stay text.'})),
      ],
    },
  },
];
